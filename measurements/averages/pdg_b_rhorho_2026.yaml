title: Branching fractions, in units of 1e-6, polarisations and CP asymmetries of B -> rho rho
experiment: PDG
reference: PDG listings 2026, S041.76, S042.57, S042.26, S041P2, S042P6, S042P01, S042CRR, S042SRR, S042CX9 and S042SX9
year: 2026
checked: yes
notes: >
  Read in the PDG's database, with its scale factors. Correlations are neglected, as are the width of the rho and its mixing with
  the omega. The asymmetries are those of the longitudinal part.
audit:
  - {verdict: same-source, source: PDG listings 2026, by: model}
tags: {constraint: alpha}
uses: [b_isospin]
needs: [tau_ratio]
observables:
  B_p0: {value: 24.0 ± 1.9, theory: B_rhorho/f_L_p0, latex: '\mathcal{B}(\rho^+\rho^0)'}
  B_pm: {value: 28.0 ± 1.7, theory: B_rhorho*rate_pm(rhorho)/(tau_ratio*f_L_pm), latex: '\mathcal{B}(\rho^+\rho^-)'}
  B_00: {value: 0.96 ± 0.15, theory: B_rhorho*rate_00(rhorho)/(tau_ratio*f_L_00), latex: '\mathcal{B}(\rho^0\rho^0)'}
  f_L_p0: {value: 0.950 ± 0.016, theory: f_L_p0, latex: 'f_L(\rho^+\rho^0)'}
  f_L_pm: {value: 0.970 ± 0.023, theory: f_L_pm, latex: 'f_L(\rho^+\rho^-)'}
  f_L_00: {value: 0.71 +0.08 -0.09, theory: f_L_00, latex: 'f_L(\rho^0\rho^0)'}
  C_pm: {value: 0.00 ± 0.08, theory: C_pm(rhorho), latex: 'C(\rho^+\rho^-)'}
  S_pm: {value: -0.18 ± 0.11, theory: S_pm(rhorho), latex: 'S(\rho^+\rho^-)'}
  C_00: {value: 0.2 ± 0.9, theory: C_00(rhorho), latex: 'C(\rho^0\rho^0)'}
  S_00: {value: 0.3 ± 0.7, theory: S_00(rhorho), latex: 'S(\rho^0\rho^0)'}
