title: A made-up signal over a background
parameters:
  s: {limits: [0, null]}
  b: {}
observables:
  total: {value: 7 ± 1, theory: s + b}
  sideband: {value: 3 ± 0.5, theory: b}
