title: Indirect CP violation in neutral kaons
experiment: PDG
reference: PDG listings 2026, S013EP
year: 2026
checked: yes
notes: >
  Read in the PDG's database; its review of CP violation in kaons is quoted as (2.228 +- 0.011)e-3. The measured phase fixes the
  sign, so the theory is not a modulus, and negative eta-bar is excluded.
audit:
  - {verdict: same-source, source: PDG listings 2026, by: model}
tags: {constraint: epsilon_K}
uses: [ckm_boxes]
needs: [B_K, f_K, m_t, kappa_eps, eta_tt, eta_ut]
observables:
  eps_K: {value: (2.229 ± 0.012)e-3, theory: eps_K, latex: '\epsilon_K'}
