// Times MolangJS. The first line of input is a job; each later line asks for one run of it.
// Each answer is a line with the run's time, and the first also has the results.
//
// `parse` is MolangJS's only way to evaluate. It keeps the trees of the last 400 sources, so a
// source is parsed once.

import { createInterface } from 'node:readline';
import Molang from 'molangjs/dist/molang.esm.js';

const parser = new Molang();

function nanoseconds(work) {
  const start = process.hrtime.bigint();
  work();
  return Number(process.hrtime.bigint() - start);
}

function overRows({ source, names, columns }) {
  const results = new Float32Array(columns[0].length);
  // Spelled out as a host would write it, since stores by a computed key are slower.
  const loop = new Function('parser', 'source', 'columns', 'results', `
    const variables = {};
    for (let row = 0; row < results.length; row++) {
      ${names.map((name, input) => `variables[${JSON.stringify(name)}] = columns[${input}][row];`).join('')}
      results[row] = parser.parse(source, variables);
    }`);
  const values = columns.map((column) => Float32Array.from(column));
  return { results, run: () => nanoseconds(() => loop(parser, source, values, results)) };
}

function overCases({ cases }) {
  const FITS_CACHE = 256;
  const results = new Float32Array(cases.length);
  for (const entry of cases) {
    entry.assigns = /[^=!<>]=[^=]/.test(entry.expr);
    for (const [name, value] of Object.entries(entry.inputs)) {
      if (typeof value === 'string') entry.inputs[name] = `'${value}'`;
    }
  }
  const pass = (start) => {
    for (let index = start; index < Math.min(start + FITS_CACHE, cases.length); index++) {
      const { expr, inputs, assigns } = cases[index];
      try {
        results[index] = parser.parse(expr, inputs);
      } catch {
        results[index] = NaN;
      }
      // Or every later call would copy this case's variables.
      if (assigns) parser.resetVariables();
    }
  };
  const run = () => {
    let total = 0;
    for (let start = 0; start < cases.length; start += FITS_CACHE) {
      // The first pass may evict some of its own trees, left from the last run.
      pass(start);
      pass(start);
      total += nanoseconds(() => pass(start));
    }
    return total;
  };
  return { results, run };
}

let job;
let isFirstRun = true;
for await (const line of createInterface({ input: process.stdin })) {
  if (job) {
    const time = job.run();
    console.log(JSON.stringify({ nanoseconds: time, results: isFirstRun ? [...job.results] : [] }));
    isFirstRun = false;
  } else {
    const request = JSON.parse(line);
    job = request.cases ? overCases(request) : overRows(request);
  }
}
