// The page is drawn twice a second. What is costly to work out is kept while its input lasts.

/**
 * Remembers the last result for each first argument, for as long as that is in use.
 * @template {object} First @template {unknown[]} Rest @template Result
 * @param {(first: First, ...rest: Rest) => Result} work
 * @returns {(first: First, ...rest: Rest) => Result}
 */
export function memoized(work) {
  /** @type {WeakMap<First, {rest: Rest, result: Result}>} */
  const kept = new WeakMap();
  return (first, ...rest) => {
    const last = kept.get(first);
    if (last?.rest.every((argument, i) => argument === rest[i])) return last.result;
    const result = work(first, ...rest);
    kept.set(first, { rest, result });
    return result;
  };
}
