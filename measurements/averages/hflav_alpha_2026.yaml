title: The CKM angle alpha, world average
experiment: HFLAV
reference: PDG listings 2026, S042ALP
year: 2026
checked: yes
notes: Read in the PDG's database. It is one solution of several, taken as Gaussian.
audit:
  - {verdict: same-source, source: PDG listings 2026, by: model}
overlaps: [averages/pdg_b_pipi_2026, averages/pdg_b_rhorho_2026]
tags: {constraint: alpha}
asymmetric: split
uses: [ckm]
observables:
  alpha: {value: 84.1 +3.7 -3.0, unit: deg, theory: alpha, latex: '\alpha'}
