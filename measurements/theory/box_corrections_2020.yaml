title: QCD and long-distance corrections to the box diagrams
experiment: theory
reference: arXiv:1911.06822
year: 2020
checked: no
notes: >
  eta_tt, eta_ut and the value of eta_B were read in flavio's parameter file (commit 2591f8c), and kappa_eps in a public
  quotation of the reference. The error of eta_B is from memory. These are theory errors, taken as Gaussian.
audit:
  - {verdict: recalled, observables: [eta_B], by: model, notes: "Its error was recalled, and its value is second-hand."}
  - {verdict: unconfirmed, by: model}
uses: [ckm_boxes]
observables:
  eta_B: {value: 0.55 ± 0.01, theory: eta_B, latex: '\eta_B'}
  eta_tt: {value: 0.550 ± 0.023, theory: eta_tt, latex: '\eta_{tt}'}
  eta_ut: {value: 0.402 ± 0.005, theory: eta_ut, latex: '\eta_{ut}'}
  kappa_eps: {value: 0.94 ± 0.02, theory: kappa_eps, latex: '\kappa_\epsilon'}
