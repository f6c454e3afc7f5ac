title: A made-up likelihood curve
experiment: South
tags: {method: fit}
parameters:
  s: {range: [0, 10], limits: [0, null]}
observables:
  curve:
    table: [[-10, 36], [-6, 16], [-2, 4], [0, 1], [2, 0], [4, 1], [6, 4], [10, 16], [14, 36]]
    holds: chi2
    theory: s
