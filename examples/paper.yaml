# The figures and tables of a joint paper: combiner report examples/paper.yaml -o paper
id: belle_lhcb_paper
title: Belle, Belle II and LHCb
label: Belle, Belle II and LHCb
status: unofficial
include: [belle_lhcb]

report:
  gamma:
    heading: The combination
    scan: gamma
    toys: 2500
    range: [56, 76]
    points: 11
  gamma_by_experiment: {heading: By experiment, scan: gamma, by: experiment}
  gamma_by_species: {heading: By species, scan: gamma, by: parent}
  gamma_by_method: {heading: By method, scan: gamma, by: method}

  r_B_DK_by_D_decay:
    heading: r_B by D decay
    scan: [gamma, r_B_DK]
    only: B_decay=Dh
    groups: &D_decays
      hh: D_decay=hh
      KShh: D_decay=KShh
      hhpi0: D_decay=hhpi0
      hhpipi: D_decay=hhpipi
    labels: &D_labels
      - 'All $B^+ \to D h^+$'
      - '$D \to h^+ h^{\prime -}$'
      - '$D \to K_S^0 h^+ h^-$'
      - '$D \to h^+ h^{\prime -} \pi^0$'
      - '$D \to h^+ h^{\prime -} \pi^+ \pi^-$'
    math: true
    range: [[0, 180], [0.06, 0.15]]
  delta_B_DK_by_D_decay:
    heading: delta_B by D decay
    scan: [gamma, delta_B_DK]
    only: B_decay=Dh
    groups: *D_decays
    labels: *D_labels
    math: true
    range: [[0, 180], [0, 180]]

  charm_mixing:
    heading: Charm mixing
    scan: [x_D, y_D]
    compare: charm_2024
  charm_cp_violation:
    heading: CP violation in mixing
    scan: [q_over_p_D, phi_D]
    compare: charm_2024

  results:
    heading: Results
    table: results
    var: [gamma, 'r_B*', 'delta_B*', x_D, y_D, r_D_Kpi, delta_D_Kpi, q_over_p_D, phi_D]
    intervals: true
    method: plugin
    toys: 2500
    units: {x_D: '%', y_D: '%', r_D_Kpi: '%'}
    caption: Results of the combination, with Plugin intervals.
    label: tab:results
  correlations:
    heading: Correlations
    table: correlation
    var: [gamma, r_B_DK, delta_B_DK, r_B_Dpi, delta_B_Dpi, y_D, delta_D_Kpi]
    label: tab:correlations
  correlation_matrix:
    heading: Correlation matrix
    fit: correlation
    var: [gamma, r_B_DK, delta_B_DK, r_B_Dpi, delta_B_Dpi, x_D, y_D, r_D_Kpi, delta_D_Kpi, q_over_p_D, phi_D]
    folded: true
  pulls: {heading: Pulls, fit: pulls}
  chi2: {heading: Chi2 by measurement, table: chi2}
  references: {heading: References, table: references, format: bibtex}
