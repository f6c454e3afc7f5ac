title: BaBar, Belle, Belle II, CDF and LHCb, results up to 2025
label: World 2025
status: unofficial
notes: >
  It is unofficial. It adds BaBar, CDF, the remaining Belle results and the newer charm inputs to belle_lhcb, and
  lacks LHCb's binned K K pi pi and 4 pi analysis. The values under published are HFLAV's, from the 2026 listings of
  the Particle Data Group; HFLAV's list of inputs was not seen. All analyses of B+ -> D K*+ share one coherence
  factor, though their K* windows may differ. Correlations between experiments through common strong phases and
  amplitude models are neglected. The time-dependent B0 results of the B factories are left out, as they do not
  constrain gamma. The correlations between the two BESIII K pi results are as transcribed in the public repository
  tpajero/charm-fitter.
include: [belle_lhcb]
measurements:
  # B decays
  - babar/b_dk_kshh_2010
  - babar/b_dk_glw_2010
  - babar/b_dstk_glw_2008
  - babar/b_dkst_2009
  - babar/b_dk_kpi_2010
  - babar/b_dpi_kpi_2010
  - babar/b_dk_kpipi0_2011
  - babar/b_dk_pipipi0_2007
  - belle/b_dkst_kspipi_2006
  - belle/b0_dkst0_kpi_2012
  - cdf/b_dk_glw_2010
  - cdf/b_dh_kpi_2011
  # Charm
  - lhcb/d_kpi_double_tag_2025_corrected
  - besiii/d_kpi_2025
  - besiii/d_hhpi0_cp_fractions_2024
  - besiii/d_4pi_cp_fraction_2024
  - besiii/d_kkpipi_cp_fraction_2025
  - babar/d_kshh_2010
  - babar/d_pipipi0_2016
  - babar/d_kpi_2007
  - babar/d_hh_ycp_2013
  - belle/d_kspipi_2025
  - belle/d_kpi_2014
  - belle/d_hh_ycp_2016
  - cdf/d_kpi_2013
  - cdf/d_hh_a_gamma_2014
exclude:
  - lhcb/d_kpi_double_tag_2017
  - besiii/d_4pi_cp_fraction_2022
  - besiii/d_kkpipi_cp_fraction_2023
cross_correlations:
  - source: syst
    rows: ["besiii/d_kpi_2022:r_cos_delta"]
    columns: ["besiii/d_kpi_2025:r_cos_delta", "besiii/d_kpi_2025:r_sin_delta"]
    matrix: [[0.09, 0.34]]
published:
  gamma: {value: 66.4, errors: {total: [+2.7, -2.8]}, notes: "HFLAV's average, from other inputs."}
  r_B_DK: {value: 0.0988, errors: {total: [+0.0022, -0.0021]}}
  delta_B_DK: {value: 128.5, errors: {total: [+2.8, -3.0]}}
  r_B_DstK: {value: 0.103, errors: {total: [+0.010, -0.011]}}
  delta_B_DstK: {value: 312.2, errors: {total: [+6.3, -7.1]}}
