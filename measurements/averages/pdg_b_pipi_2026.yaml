title: Branching fractions, in units of 1e-6, and CP asymmetries of B -> pi pi
experiment: PDG
reference: PDG listings 2026, S041.16, S042.5, S042.137, S042CPI, S042SPI and S042CX6
year: 2026
checked: yes
notes: Read in the PDG's database, with its scale factors. It gives no correlation of C and S, so that is neglected.
audit:
  - {verdict: same-source, source: PDG listings 2026, by: model}
tags: {constraint: alpha}
uses: [b_isospin]
needs: [tau_ratio]
observables:
  B_p0: {value: 5.31 ± 0.26, theory: B_pipi, latex: '\mathcal{B}(\pi^+\pi^0)'}
  B_pm: {value: 5.37 ± 0.20, theory: B_pipi*rate_pm(pipi)/tau_ratio, latex: '\mathcal{B}(\pi^+\pi^-)'}
  B_00: {value: 1.46 ± 0.19, theory: B_pipi*rate_00(pipi)/tau_ratio, latex: '\mathcal{B}(\pi^0\pi^0)'}
  C_pm: {value: -0.314 ± 0.030, theory: C_pm(pipi), latex: 'C(\pi^+\pi^-)'}
  S_pm: {value: -0.670 ± 0.030, theory: S_pm(pipi), latex: 'S(\pi^+\pi^-)'}
  C_00: {value: -0.23 ± 0.18, theory: C_00(pipi), latex: 'C(\pi^0\pi^0)'}
