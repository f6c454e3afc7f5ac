title: Hadronic matrix elements for B and K mixing
experiment: FLAG
reference: arXiv:2411.04268
year: 2024
checked: no
notes: >
  F_Bs (four flavours), B_K and f_K (three flavours) were read in public quotations of the review. xi_B (four flavours) is from
  memory; with it we get the ratio V_td/V_ts = 0.2071 +- 0.0027 in the abstract of arXiv:1907.01025, on which both B values rest.
  The four-flavour B_K is 0.717 +- 0.024. Correlations are neglected.
audit:
  - verdict: recalled
    observables: [xi_B]
    by: model
    notes: Indirect gamma rests on it, so read it in FLAG's review before you quote that.
  - {verdict: unconfirmed, by: model}
uses: [ckm_boxes]
observables:
  F_Bs: {value: 0.2561 ± 0.0057, unit: GeV, theory: F_Bs, latex: 'f_{B_s}\sqrt{\hat B_{B_s}}'}
  xi_B: {value: 1.216 ± 0.016, theory: xi_B, latex: '\xi'}
  B_K: {value: 0.7533 ± 0.0091, theory: B_K, latex: '\hat B_K'}
  f_K: {value: 0.1557 ± 0.0007, unit: GeV, theory: f_K, latex: 'f_K'}
