import { pageSize, type Card } from '../cards.ts';

function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page lacks #${id}.`);
  return found;
}

const cards = JSON.parse(element('data', HTMLScriptElement).text) as Card[];
const form = element('filters', HTMLFormElement);
const list = element('cards', HTMLDivElement);
const more = element('more', HTMLButtonElement);
const search = element('search', HTMLInputElement);
const selects = (['status', 'namespace', 'rule'] as const).map((name) => ({ name, select: element(name, HTMLSelectElement) }));
const entities: Readonly<Record<string, string>> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"' };

const texts: string[] = [];
let matching = cards;

function textOf({ html }: Card, index: number): string {
  return (texts[index] ??= html
    .replace(/<[^>]*>/g, ' ')
    .replace(/&\w+;/g, (entity) => entities[entity] ?? entity)
    .toLowerCase());
}

function showMore(): void {
  const from = list.childElementCount;
  list.insertAdjacentHTML(
    'beforeend',
    matching
      .slice(from, from + pageSize)
      .map(({ html }) => html)
      .join(''),
  );
  const shown = list.childElementCount;
  more.hidden = shown === matching.length;
  const counted = `Showing ${shown} of ${matching.length}${matching.length < cards.length ? ' that match' : ''}`;
  element('count', HTMLParagraphElement).textContent = matching.length > 0 ? counted : 'No object matches.';
}

function filter(): void {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const chosen = selects.filter(({ select }) => select.value).map(({ name, select }) => ({ name, value: select.value }));
  matching = cards.filter(
    (card, index) =>
      chosen.every(({ name, value }) => card[name].includes(value)) && words.every((word) => textOf(card, index).includes(word)),
  );
  list.replaceChildren();
  showMore();
  if (matching.length <= 3) for (const card of list.querySelectorAll('details')) card.open = true;
}

form.addEventListener('input', filter);
form.addEventListener('submit', (event) => event.preventDefault());
more.addEventListener('click', showMore);

// The summary's tiles and rows are links to the list, each with one filter set.
document.addEventListener('click', ({ target }) => {
  const link = target instanceof Element ? target.closest<HTMLElement>('a[data-filter]') : null;
  if (!link) return;
  form.reset();
  element(link.dataset.filter ?? '', HTMLSelectElement).value = link.dataset.value ?? '';
  filter();
});

// Paper has nothing to click.
addEventListener('beforeprint', () => {
  for (const card of list.querySelectorAll('details')) card.open = true;
});

form.hidden = false;
filter();
