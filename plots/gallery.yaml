# The gallery. `make gallery` draws it.
title: Gallery
include: [world]
status: unofficial

report:
  world_by_method: {target: world, scan: gamma, by: method}
  world_by_parent: {target: world, scan: gamma, by: parent}
  world_by_experiment: {target: world, scan: gamma, by: experiment}
  triangle: {target: ckm_2026, scan: [rhobar, etabar], by: constraint}
  year_by_year:
    target: lhcb_2021
    scan: gamma
    range: [50, 110]
    compare: [lhcb_2024, lhcb_2025_approximate, belle_2024]
    forest: true
  belle_phi3:
    target: &belle [belle/b_dk_kspipi_2012, belle/b_dk_kspipipi0_2019]
    scan: phi3
    range: [-40, 140]
    by: measurement
    labels: &modes [Both, '$D \to K_S^0 \pi^+ \pi^-$', '$D \to K_S^0 \pi^+ \pi^- \pi^0$']
    math: true
    corner: Belle inputs
  belle_phi3_r_b:
    target: *belle
    scan: [phi3, r_B_DK]
    range: [[-40, 140], [0, 0.85]]
    by: measurement
    labels: *modes
    math: true
    corner: Belle inputs
  lhcb_hhpi0:
    target: lhcb_hhpi0_2022
    scan: [gamma, delta_B_DK]
    range: [[0, 180], [0, 180]]
    compare: lhcb_2021
    labels: ['$D \to h h^\prime \pi^0$', 'All modes, 2021']
    math: true
    corner: LHCb inputs
