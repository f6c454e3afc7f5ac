title: A made-up blind measurement
blind: {mu: a phrase that hides nothing}
parameters:
  mu: {range: [0, 10]}
observables:
  x: {value: 4 ± 1, theory: mu}
