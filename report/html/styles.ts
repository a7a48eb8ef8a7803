export const styles = `
:root { color-scheme: light dark; --page: #f5f6f8; --panel: #fff; --ink: #1b2330; --soft: #5a6575; --line: #e0e4ea; --link: #1d56b8;
  --error: #bf2b2b; --warning: #966000; --info: #2563b8; --none: #1b7546; --amber: #e5a11c; --tone: var(--soft) }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #11151b; --panel: #1a2029; --ink: #e6eaf0; --soft: #9ba6b5; --line: #2d3644; --link: #8ab4ff;
    --error: #ff8585; --warning: #f0b849; --info: #7fb0ff; --none: #62cf94 }
}
.error { --tone: var(--error) } .warning { --tone: var(--warning) } .info { --tone: var(--info) } .none { --tone: var(--none) }
:where(.tag, .tile):where(:not(.error, .warning, .info, .none)) { --tone: var(--soft) }
* { box-sizing: border-box } [hidden] { display: none !important }
body { max-width: 1160px; margin: 0 auto; padding: 32px 20px; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; overflow-wrap: break-word }
h1 { margin: 0; font-size: 26px } h2 { margin: 0 0 12px; font-size: 17px } p { margin: 0 }
header p, footer, small, th, #count, .verdict > p { color: var(--soft) }
small { font-size: 12.5px } footer { margin-top: 20px; font-size: 13px }
a { color: var(--link); text-decoration: none } td a:hover { text-decoration: underline }
section { min-width: 0; margin-top: 18px; padding: 20px; background: var(--panel); border: 1px solid var(--line); border-radius: 10px }

.verdict h2 { margin-bottom: 2px; font-size: 24px; color: var(--tone) }
.bar { display: flex; gap: 2px; height: 12px; margin: 16px 0; border-radius: 6px; overflow: hidden } .bar:empty { height: 0 }
.bar i { min-width: 4px; background: var(--tone) } .bar .warning { background: var(--amber) }
.tiles { display: grid; grid-template-columns: repeat(4, 1fr); gap: 12px }
.tile { display: grid; align-content: start; padding: 12px 14px; color: inherit; border: 1px solid var(--line); border-radius: 8px }
.tile:hover { border-color: var(--tone) } .tile strong { font-size: 30px; line-height: 1.2; color: var(--tone) }
.tag { padding: 1px 9px; border-radius: 10px; font-size: 12.5px; font-weight: 600; white-space: nowrap; color: var(--tone);
  background: color-mix(in srgb, var(--tone) 11%, transparent) }

.pair { display: grid; grid-template-columns: 5fr 7fr; gap: 0 18px }
.scroll { max-height: 400px; overflow: auto }
table { width: 100%; border-collapse: collapse; font-size: 14px }
th, td { padding: 7px 10px 7px 0; text-align: left; vertical-align: baseline } tr + tr td { border-top: 1px solid var(--line) }
th { position: sticky; top: 0; padding-top: 0; font-size: 12.5px; background: var(--panel); box-shadow: 0 1px var(--line) }
td small, li small { display: block } td:last-child, .counts td:first-child { overflow-wrap: anywhere }
.brief td:not(:last-child) { width: 1%; padding-right: 18px; white-space: nowrap }
.counts :is(th, td):not(:first-child) { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
td.error, td.warning { font-weight: 700; color: var(--tone) } td.zero { color: var(--soft) }

form { display: flex; flex-wrap: wrap; gap: 8px } input { flex: 1 1 260px } select { max-width: 220px }
input, select, button { padding: 7px 10px; font: inherit; color: inherit; background: var(--panel); border: 1px solid var(--line);
  border-radius: 6px }
#count { margin: 10px 0; font-size: 13px } #more { display: block; margin: 14px auto 0; cursor: pointer }
details { border-top: 1px solid var(--line) }
summary { display: flex; flex-wrap: wrap; gap: 4px 6px; align-items: center; padding: 9px 4px; cursor: pointer; list-style: none }
summary:hover { background: var(--page) } summary::-webkit-details-marker { display: none }
summary::before { content: ""; margin: 0 6px 0 2px; border: 5px solid transparent; border-left: 7px solid var(--tone); border-right: 0 }
details[open] > summary::before { rotate: 90deg }
.gist { flex: 1 1 240px } .tags { display: flex; gap: 6px; justify-content: end; min-width: min(270px, 100%) }
.name { flex: 1 1 260px; min-width: 0 } .name small { margin-left: 6px }
.body { display: grid; grid-template-columns: minmax(0, 1fr) 400px; gap: 12px 28px; padding: 6px 4px 18px 24px }
ul { display: grid; gap: 14px; align-content: start; margin: 0; padding: 0; list-style: none }
li { display: flex; gap: 12px; align-items: baseline; font-size: 14px } li .tag { flex: 0 0 92px; padding: 1px 0; text-align: center }
li div { min-width: 0 }
li p + p { margin: 2px 0; } li p b { color: var(--none) }

figure { margin: 0 0 10px; padding: 12px 14px; font-size: 13px; background: var(--page); border-radius: 8px }
figcaption b { display: block } svg { display: block; width: 100%; margin-top: 10px; overflow: visible }
text { font-size: 11.5px; fill: var(--soft) } .end { text-anchor: end } .key, .value { fill: var(--ink) } .value { font-weight: 700 }
.lag { stroke: var(--info) } .over { stroke: var(--error) } .room, .axis { stroke: var(--soft) }
.limit { stroke: var(--ink); stroke-dasharray: 4 3 }
.band { fill: var(--none); fill-opacity: .16; stroke: var(--none); stroke-opacity: .5 }

@media (max-width: 900px) { .pair, .body { grid-template-columns: minmax(0, 1fr) } .tiles { grid-template-columns: 1fr 1fr }
  figure { max-width: 430px } }
@media (max-width: 520px) { body { padding: 16px 8px } section { padding: 14px } .body { padding-left: 4px }
  .gist, .counts :is(th, td):is(:nth-child(2), :last-child) { display: none } .tags { justify-content: start; padding-left: 20px }
  li { display: block } li .tag { padding: 1px 9px } }
@media print { body { background: none; print-color-adjust: exact } form, #more { display: none !important } .scroll { max-height: none }
  li, figure { break-inside: avoid } }
`;
