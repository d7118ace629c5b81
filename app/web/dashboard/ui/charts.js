// A null breaks a line; a zero is drawn as zero.

import { html, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import uPlot from "../vendor/uplot.js";
import { useListener } from "../lib/hooks.js";
import { theme } from "../lib/theme.js";

const FONT = "12px system-ui, sans-serif";
const TICK_STEPS = [1, 2, 3, 4, 6, 7, 12, 14, 24, 30, 48, 61, 91, 168, 183, 366];

export function Sparkline({ points = [] }) {
  const top = Math.max(0, ...points.map((point) => point.value)) || 1;
  const path = points.map(({ value }, place) => {
    if (value === null) return "";
    const at = `${((100 * place) / (points.length - 1 || 1)).toFixed(1)},${(22 - (20 * value) / top).toFixed(1)}`;
    // The empty stroke leaves a dot where a point stands alone.
    return points[place - 1]?.value == null ? `M${at}h0` : `L${at}`;
  });
  return html`<svg class="sparkline" viewBox="0 0 100 24" preserveAspectRatio="none" aria-hidden="true">
    <path d=${path.join("")} />
  </svg>`;
}

// `points` are evenly spaced. `lines` are { value, label, tone }, and `marks` { place, label }.
export function Chart({ label, points, format, tick, describe, lines = [], marks = [], shadeGaps, height = 270 }) {
  const box = useRef();
  const plot = useRef();
  const [place, setPlace] = useState(null);
  const [look, setLook] = useState(theme);
  useListener("themechange", () => setLook(theme()));

  useLayoutEffect(() => {
    const style = getComputedStyle(box.current);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    const values = points.map((point) => point.value);
    const top = Math.max(0, ...values, ...lines.map((line) => line.value)) || 1;
    const axis = { stroke: colour("muted"), font: FONT, ticks: { show: false } };
    const alone = values.flatMap((value, at) =>
      value !== null && values[at - 1] == null && values[at + 1] == null ? [at] : []);
    const options = {
      width: box.current.clientWidth,
      height,
      padding: [18, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: [-0.5, points.length - 0.5] },
        y: { range: [0, roundedUp(top)] },
      },
      axes: [
        { ...axis, size: 28, space: 80, incrs: TICK_STEPS, grid: { show: false },
          values: (_, ticks) => ticks.map((at) => points[at] && tick(points[at])) },
        { ...axis, size: 62, space: 36, grid: { stroke: colour("line"), width: 1 },
          values: (_, ticks) => ticks.map((at) => format(at).replace(".0%", "%")).map((text, at, all) => (text === all[at - 1] ? "" : text)) },
      ],
      series: [{}, {
        stroke: colour("accent"), fill: `${colour("accent")}1c`, width: 2,
        points: { show: false, filter: () => alone, size: 5, fill: colour("accent") },
      }],
      hooks: {
        drawClear: [(chart) => shadeGaps && drawGaps(chart, values, colour)],
        draw: [(chart) => drawGuides(chart, lines, marks, colour)],
        setCursor: [(chart) => setPlace(chart.cursor.idx)],
      },
    };
    const chart = (plot.current = new uPlot(options, [[...values.keys()], values], box.current));
    const sizer = new ResizeObserver(([{ contentRect }]) => chart.setSize({ width: contentRect.width, height }));
    sizer.observe(box.current);
    return () => {
      sizer.disconnect();
      chart.destroy();
    };
  }, [JSON.stringify([label, points, lines, marks]), look]);

  const shown = Math.min(place ?? Infinity, points.length - 1);
  function move(event) {
    const to = { ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: points.length - 1 }[event.key];
    if (!points[to]) return;
    event.preventDefault();
    plot.current.setCursor({ left: plot.current.valToPos(to, "x"), top: 1 });
  }
  return html`<figure class="chart" tabindex="0" aria-label="${label}. The arrow keys read each point." onKeyDown=${move}>
    <figcaption aria-live="polite">${describe(points[shown])}</figcaption>
    <div ref=${box} />
  </figure>`;
}

function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 1.2, 1.5, 2, 3, 4, 5, 6, 8, 10].find((step) => step * power >= value * 0.999999);
}

function drawGaps(chart, values, colour) {
  const x = (place) => Math.round(chart.valToPos(place, "x", true));
  chart.ctx.save();
  chart.ctx.fillStyle = colour("sunken");
  values.forEach((value, place) => {
    const left = x(place - 0.5);
    if (value === null) chart.ctx.fillRect(left, chart.bbox.top, x(place + 0.5) - left, chart.bbox.height);
  });
  chart.ctx.restore();
}

function drawGuides(chart, lines, marks, colour) {
  const { ctx, bbox: { left, top, width, height } } = chart;
  const pixel = devicePixelRatio;
  function guide(tone, from, to, label, at, align) {
    ctx.strokeStyle = ctx.fillStyle = colour(tone);
    ctx.beginPath();
    ctx.moveTo(...from);
    ctx.lineTo(...to);
    ctx.stroke();
    ctx.textAlign = align;
    ctx.fillText(label, ...at);
  }
  ctx.save();
  Object.assign(ctx, { lineWidth: pixel, textBaseline: "bottom", font: FONT.replace("12", 11 * pixel) });
  ctx.setLineDash([4 * pixel, 4 * pixel]);
  lines.forEach(({ value, label, tone }, number) => {
    const y = chart.valToPos(value, "y", true);
    // Labels stand side by side, since their lines may lie close.
    guide(tone, [left, y], [left + width, y], label, [left + (4 + 96 * number) * pixel, y - 2 * pixel], "left");
  });
  for (const { place, label, tone = "muted" } of marks) {
    const x = chart.valToPos(place, "x", true);
    guide(tone, [x, top], [x, top + height], label, [x, top - 2 * pixel], "center");
  }
  ctx.restore();
}
