import { defineRule } from '../rule.ts';

export default defineRule({
  id: 'reference-missing',
  summary: 'Something that the object refers to does not exist',
  severity: 'warning',
  checkObject({ missing, unseen }, results) {
    for (const reason of unseen) results.unchecked(reason);
    for (const { path, what } of missing) {
      results.add('warning', { about: what, path, message: `${what} does not exist.`, fix: 'Create it, or correct the name.' });
    }
  },
});
