// The figures that follow a filter: the ROC curve, its AUROC and its interval, as in explorer/stats/intervals.py.
// The rows are sorted once, riskiest first, so each figure takes one pass. A test holds both to the same results.

const Z = 1.959963984540054;
const MIN_PER_CLASS = 5;
const MIN_PER_CLASS_CROSS_VALIDATED = 30;

/**
 * Rows in order of falling risk. An outcome is 0 for a right answer, 1 for a wrong one and 2 for an ungraded one.
 * @typedef {{ risks: Float64Array, outcomes: Uint8Array, clusters: Int32Array, nClusters: number }} Sorted
 */

/**
 * Point i flags every row whose risk is at least `cuts[i]`.
 * @typedef {object} Curve
 * @property {number} nWrong
 * @property {number} nRight
 * @property {number} auroc NaN unless there are both outcomes.
 * @property {Float64Array} cuts
 * @property {Int32Array} caught
 * @property {Int32Array} alarms
 */

/**
 * @param {Sorted} rows
 * @param {Int32Array} chosen Rising positions of rows that have a grade and a score.
 * @returns {Curve}
 */
export function curveOf({ risks, outcomes }, chosen) {
  const cuts = new Float64Array(chosen.length);
  const caught = new Int32Array(chosen.length);
  const alarms = new Int32Array(chosen.length);
  let [nWrong, nRight, nPoints, halfWins, caughtBefore, alarmsBefore] = [0, 0, 0, 0, 0, 0];
  for (let i = 0; i < chosen.length; i++) {
    const risk = risks[chosen[i]];
    nWrong += outcomes[chosen[i]];
    if (i + 1 < chosen.length && risks[chosen[i + 1]] === risk) continue;
    nRight = i + 1 - nWrong;
    halfWins += (nRight - alarmsBefore) * (nWrong + caughtBefore);
    cuts[nPoints] = risk;
    caught[nPoints] = caughtBefore = nWrong;
    alarms[nPoints++] = alarmsBefore = nRight;
  }
  return {
    nWrong,
    nRight,
    auroc: halfWins / (2 * nWrong * nRight),
    cuts: cuts.subarray(0, nPoints),
    caught: caught.subarray(0, nPoints),
    alarms: alarms.subarray(0, nPoints),
  };
}

/**
 * The 97.5% point of Student's t. With t = sqrt(df) tan(x), the density of x is in proportion to cos(x)^(df - 1).
 * @param {number} df
 */
function studentT(df) {
  // Fisher's expansion is good to six places from here on.
  if (df >= 200) return Z + (Z ** 3 + Z) / (4 * df) + (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * df ** 2);
  /** @param {number} end */
  const area = (end) => {
    let sum = 1 + Math.cos(end) ** (df - 1);
    for (let i = 1; i < 64; i++) sum += (i % 2 ? 4 : 2) * Math.cos((end * i) / 64) ** (df - 1);
    return (sum * end) / 192;
  };
  const wanted = 0.95 * area(Math.PI / 2);
  let angle = Math.atan(Z / Math.sqrt(df));
  for (let step = 0; step < 8; step++) angle += (wanted - area(angle)) / Math.cos(angle) ** (df - 1);
  return Math.sqrt(df) * Math.tan(angle);
}

/** @type {(auroc: number, nWrong: number, nRight: number) => [number, number]} */
function newcombe(auroc, nWrong, nRight) {
  /** @param {number} theta */
  const isInside = (theta) => {
    const spread = 1 + ((nWrong + nRight) / 2 - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta));
    return Math.abs(theta - auroc) <= Z * Math.sqrt((theta * (1 - theta) * spread) / (nWrong * nRight)) + 1e-4;
  };
  let [low, high] = [0, 10000];
  while (!isInside(low / 10000)) low++;
  while (!isInside(high / 10000)) high--;
  return [low / 10000, high / 10000];
}

/**
 * The 95% interval of a curve's AUROC, which is NaN where it has none.
 * @param {Sorted} rows
 * @param {Int32Array} chosen
 * @param {Curve} curve
 * @param {number} widening Above 1 for a score that may be cross-validated.
 * @returns {[number, number]}
 */
export function intervalOf({ outcomes, clusters, nClusters }, chosen, curve, widening) {
  const { nWrong, nRight, auroc, caught, alarms } = curve;
  const totals = new Float64Array(nClusters);
  const isSeen = new Uint8Array(nClusters);
  let [nSeen, ofWrongSquared, ofRightSquared, caughtBefore, alarmsBefore, next] = [0, 0, 0, 0, 0, 0];
  for (let point = 0; point < caught.length; point++) {
    // What a wrong row and a right row with this score each add to the AUROC's error.
    const ofWrong = (1 - (alarmsBefore + alarms[point]) / (2 * nRight) - auroc) / nWrong;
    const ofRight = ((caughtBefore + caught[point]) / (2 * nWrong) - auroc) / nRight;
    ofWrongSquared += (caught[point] - caughtBefore) * ofWrong * ofWrong;
    ofRightSquared += (alarms[point] - alarmsBefore) * ofRight * ofRight;
    caughtBefore = caught[point];
    alarmsBefore = alarms[point];
    for (; next < caughtBefore + alarmsBefore; next++) {
      const cluster = clusters[chosen[next]];
      totals[cluster] += outcomes[chosen[next]] ? ofWrong : ofRight;
      nSeen += 1 - isSeen[cluster];
      isSeen[cluster] = 1;
    }
  }
  if (Number.isNaN(auroc) || nSeen < 2) return [NaN, NaN];

  let margin = Z * Math.sqrt((ofWrongSquared * nWrong) / (nWrong - 1) + (ofRightSquared * nRight) / (nRight - 1));
  if (nSeen < chosen.length) {
    let squares = 0;
    for (let cluster = 0; cluster < nClusters; cluster++) squares += totals[cluster] * totals[cluster];
    margin = studentT(nSeen - 1) * Math.sqrt((squares * nSeen) / (nSeen - 1));
  }
  const fewest = widening > 1 ? MIN_PER_CLASS_CROSS_VALIDATED : MIN_PER_CLASS;
  if (Math.min(nWrong, nRight) < fewest || !(widening * margin > 1e-6) || auroc === 0 || auroc === 1) {
    const independent = nSeen / chosen.length / widening ** 2;
    return newcombe(auroc, Math.max(1, nWrong * independent), Math.max(1, nRight * independent));
  }
  const [centre, reach] = [Math.log(auroc / (1 - auroc)), (widening * margin) / (auroc * (1 - auroc))];
  return [1 / (1 + Math.exp(reach - centre)), 1 / (1 + Math.exp(-reach - centre))];
}

/**
 * For each class: its wrong and right rows, and twice the pairs among them that the wrong row wins.
 * @param {Sorted} rows
 * @param {Int32Array} chosen
 * @param {Int32Array} codes
 * @param {number} nClasses
 */
export function pairsByClass({ risks, outcomes }, chosen, codes, nClasses) {
  const [nWrong, nRight, halfWins, tiedWrong, tiedRight, lastRisk] = Array.from(
    { length: 6 },
    () => new Float64Array(nClasses),
  );
  for (let i = 0; i < chosen.length; i++) {
    const code = codes[chosen[i]];
    if (risks[chosen[i]] !== lastRisk[code]) tiedWrong[code] = tiedRight[code] = 0;
    lastRisk[code] = risks[chosen[i]];
    if (outcomes[chosen[i]]) {
      halfWins[code] += tiedRight[code];
      nWrong[code]++;
      tiedWrong[code]++;
    } else {
      halfWins[code] += 2 * nWrong[code] - tiedWrong[code];
      nRight[code]++;
      tiedRight[code]++;
    }
  }
  return { nWrong, nRight, halfWins };
}

/**
 * The last point of a curve that is at least this risky, or -1 if there is none.
 * @type {(curve: Curve, risk: number) => number}
 */
export function pointAt({ cuts }, risk) {
  let [low, high] = [0, cuts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (cuts[middle] >= risk) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
