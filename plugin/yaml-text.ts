import { Document, isScalar, visit } from 'yaml';

/** YAML that kubectl, Helm and we all read alike, with each list of plain values on one line. */
export function yamlText(value: object, comment?: string): string {
  const document = new Document(value, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  document.commentBefore = comment?.replace(/^/gm, ' ') ?? null;
  visit(document, { Seq: (_key, list) => void (list.flow = list.items.every(isScalar)) });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
