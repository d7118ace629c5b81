import { html, useState } from "../vendor/preact.js";
import { Empty, Loaded } from "./basics.js";

// A column is { title, cell(row), kind?, sort? }. Those with `sort` call `onSort` when chosen.
export function Table({ label, columns, rows, empty, order, onSort }) {
  if (!rows.length) return html`<${Empty}>${empty}<//>`;
  const shown = columns.filter(Boolean);
  const direction = ({ title }) => (order?.title === title ? order.direction : undefined);
  return html`<div class="scroll" tabindex="0" role="group" aria-label=${label}>
    <table>
      <thead><tr>
        ${shown.map((column) => html`
          <th scope="col" class=${column.kind} aria-sort=${direction(column)}>
            ${column.sort
              ? html`<button type="button" onClick=${() => onSort(column)}>${column.title}</button>`
              : column.title}
          </th>`)}
      </tr></thead>
      <tbody>
        ${rows.map((row, place) => html`
          <tr key=${row.id ?? place}>
            ${shown.map((column) => html`<td class=${column.kind} data-title=${column.title}>${column.cell(row)}</td>`)}
          </tr>`)}
      </tbody>
    </table>
  </div>`;
}

export const column = (title, cell, kind, sort) => ({ title, cell, kind, sort });
export const numberColumn = (title, cell, sort) => column(title, cell, "number", sort);
export const nameColumn = (title, cell, sort) => column(title, cell, "name", sort);

const Pager = ({ number, more, previous, next }) =>
  (number > 1 || more) &&
  html`<div class="pager">
    <button type="button" disabled=${number === 1} onClick=${previous}>Previous</button>
    <span class="muted">Page ${number}</span>
    <button type="button" disabled=${!more} onClick=${next}>Next</button>
  </div>`;

// One page of rows that are all at hand, and its pager. A new `order` starts from the first.
export function useSlice(rows, size, order) {
  const [chosen, choose] = useState({ order, number: 1 });
  const last = Math.ceil(rows.length / size) || 1;
  const number = chosen.order === order ? Math.min(chosen.number, last) : 1;
  const turn = (by) => () => choose({ order, number: number + by });
  return [
    rows.slice((number - 1) * size, number * size),
    html`<${Pager} number=${number} more=${number < last} previous=${turn(-1)} next=${turn(1)} />`,
  ];
}

// `pages` comes from usePages, and `connection` finds the page in its answer.
export const PagedTable = ({ pages, connection, ...table }) => html`
  <${Loaded} query=${pages}>${(data) => {
    const { nodes = [], pageInfo } = connection(data) ?? {};
    return html`
      <${Table} rows=${nodes} ...${table} />
      <${Pager} number=${pages.number} more=${pageInfo?.hasNextPage} previous=${pages.previous}
        next=${() => pages.loading || pages.next(pageInfo.endCursor)} />`;
  }}<//>`;
