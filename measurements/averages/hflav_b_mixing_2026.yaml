title: The oscillation frequencies of the B0 and the Bs, in 1/ps
experiment: HFLAV
reference: PDG listings 2026, S042D and S086D
year: 2026
checked: yes
notes: Read in the PDG's database.
audit:
  - {verdict: same-source, source: PDG listings 2026, by: model}
tags: {constraint: B_mixing}
uses: [ckm_boxes]
needs: [F_Bs, xi_B, m_t, eta_B]
observables:
  dm_d: {value: 0.5068 ± 0.0019, theory: dm_d, latex: '\Delta m_d'}
  dm_s: {value: 17.766 ± 0.006, theory: dm_s, latex: '\Delta m_s'}
