title: The ratio of the B+ and B0 lifetimes
experiment: HFLAV
reference: PDG listings 2026, S042DT1
year: 2026
checked: yes
notes: Read in the PDG's database.
audit:
  - {verdict: same-source, source: PDG listings 2026, by: model}
tags: {constraint: alpha}
uses: [b_isospin]
observables:
  tau_ratio: {value: 1.0832 ± 0.0034, theory: tau_ratio, latex: '\tau_{B^+}/\tau_{B^0}'}
