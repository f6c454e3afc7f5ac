title: The moduli of V_ud, V_us and V_ub from tree-level decays
experiment: PDG
reference: Review of Particle Physics 2026, CKM quark-mixing matrix, equations 12.7, 12.8 and 12.12
year: 2026
checked: no
notes: >
  Read in two public transcriptions of the review, not in the review itself. Correlations are neglected. V_ud and V_us fall 2.3 sigma
  short of unitarity. A fit without V_ub makes that up with a V_ub ten times too large, so V_ud carries the tag of V_ub.
audit:
  - {verdict: unconfirmed, by: model}
uses: [ckm]
observables:
  V_ud: {value: 0.97367 ± 0.00032, theory: V_ud, latex: '|V_{ud}|', tags: {constraint: V_ub}}
  V_us: {value: 0.22431 ± 0.00085, theory: V_us, latex: '|V_{us}|'}
  V_ub: {value: (3.89 ± 0.16)e-3, theory: V_ub, latex: '|V_{ub}|', tags: {constraint: V_ub}}
