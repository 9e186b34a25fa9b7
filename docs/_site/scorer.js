// Sphinx's usual weights. Among pages that match equally well, those that explain come first.
var Scorer = {
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
  score: ([page, , , , score]) => {
    const order = [/explanation\/(bags|measures|learners)$/, /tutorials|how-to/, /docs\/\w+\/[\w-]+$/];
    const place = order.findIndex((pattern) => pattern.test(page));
    return place < 0 ? score : score + 1 - place / order.length;
  },
};
