// What the library's runtime takes from the user's rxjs, loaded at first use. Those 21 files would be near a tenth of the
// time of `import 'handraise'`, and many programs follow no stream. `scripts/rxjs-by-module.js` leads the runtime's
// imports here, so a name that it newly imports needs a line. This file ships as it is.
/* oxlint-disable typescript/no-unsafe-argument -- the callers are checked against the types of rxjs itself */
exports.Observable = function (subscribe) {
  return new (require('rxjs/internal/Observable').Observable)(subscribe);
};
exports.filter = (...args) => require('rxjs/internal/operators/filter').filter(...args);
exports.map = (...args) => require('rxjs/internal/operators/map').map(...args);
exports.takeWhile = (...args) => require('rxjs/internal/operators/takeWhile').takeWhile(...args);
