title: UTfit's inputs of winter 2008 for the sides of the unitarity triangle
experiment: UTfit
reference: www.utfit.org, archive of winter 2008, table of inputs
year: 2008
checked: partly
notes: >
  Read on that page, but for eta_B, which it does not list. The flat error of the exclusive V_cb, 1.7e-3, enters as its standard
  deviation, which is close to the convolution that UTfit makes.
audit:
  - {verdict: recalled, observables: [eta_B], by: model, notes: "Its error was recalled, and its value is second-hand."}
  - {verdict: unconfirmed, by: model}
overlaps: [averages/pdg_ckm_moduli_2026, averages/pdg_vcb_2026, averages/hflav_b_mixing_2026]
uses: [ckm_boxes]
observables:
  lambda: {value: 0.2258 ± 0.0014, theory: lambda_CKM, latex: '\lambda'}
  V_cb_exclusive: {value: 39.1e-3, errors: {gauss: 0.6e-3, flat: 0.9815e-3}, theory: V_cb, latex: '|V_{cb}|_\mathrm{excl}'}
  V_cb_inclusive: {value: (41.7 ± 0.7)e-3, theory: V_cb, latex: '|V_{cb}|_\mathrm{incl}'}
  V_ub_exclusive: {value: (34.0 ± 4.0)e-4, theory: V_ub, latex: '|V_{ub}|_\mathrm{excl}'}
  V_ub_inclusive: {value: (43.1 ± 3.9)e-4, theory: V_ub, latex: '|V_{ub}|_\mathrm{incl}'}
  dm_d: {value: 0.507 ± 0.005, theory: dm_d, latex: '\Delta m_d'}
  dm_s: {value: 17.77 ± 0.12, theory: dm_s, latex: '\Delta m_s'}
  m_t: {value: 161.2 ± 1.7, unit: GeV, theory: m_t, latex: 'm_t'}
  F_Bs: {value: 0.262 ± 0.035, unit: GeV, theory: F_Bs, latex: 'f_{B_s}\sqrt{\hat B_{B_s}}'}
  xi_B: {value: 1.23 ± 0.06, theory: xi_B, latex: '\xi'}
  eta_B: {value: 0.55 ± 0.01, theory: eta_B, latex: '\eta_B'}
