title: The modulus of V_cb, from inclusive and exclusive decays
experiment: PDG
reference: Review of Particle Physics 2026, CKM quark-mixing matrix, equation 12.11
year: 2026
checked: no
notes: >
  Read in two public transcriptions of the review, not in the review itself. Inclusive and exclusive decays disagree, and the
  error is understood to be scaled up for that. It sets the scale of the bands of V_ub and epsilon_K, and carries
  their tags. That of B mixing takes its scale from Delta m_s.
audit:
  - {verdict: unconfirmed, by: model}
overlaps: ['belle/b_dstar_l_nu_*', averages/hflav_b_dstar_l_nu_2021]
tags: {constraint: [V_ub, epsilon_K]}
uses: [ckm]
observables:
  V_cb: {value: (40.7 ± 1.3)e-3, theory: V_cb, latex: '|V_{cb}|'}
