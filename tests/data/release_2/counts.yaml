title: A made-up search
experiment: North
asymmetric: linear_variance
tags: {method: counting}
parameters:
  s: {range: [0, 10], limits: [0, null]}
  b: {range: [0, 10], limits: [0, null]}
define:
  total: s + b
observables:
  n: {count: 6, theory: total}
  sideband: {value: 3, errors: {stat: [+0.6, -0.4]}, theory: b}
