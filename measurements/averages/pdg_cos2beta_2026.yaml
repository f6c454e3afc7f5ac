title: cos(2 beta) from B0 -> D(*) h0 with D -> KS pi pi
experiment: BaBar and Belle
reference: PDG listings 2026, S042CJ2
year: 2026
checked: yes
notes: Read in the PDG's database. It serves only to choose between the solutions of sin(2 beta), and its tail is taken as Gaussian.
audit:
  - {verdict: same-source, source: PDG listings 2026, by: model}
tags: {constraint: beta}
uses: [ckm]
observables:
  cos2beta: {value: 0.91 ± 0.25, theory: cos(2*beta), latex: '\cos 2\beta'}
