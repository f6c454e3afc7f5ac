title: LHCb, gamma and charm mixing, an approximation to the combination of 2025
label: LHCb 2025, approximate
reference: LHCb-CONF-2025-003
year: 2025
status: approximation
notes: >
  The note was not seen, and its list of inputs is a guess: lhcb_2024 with the newer charm results, and with the
  binned K K pi pi and 4 pi analysis as a bare constraint on gamma. The K pi pi pi mixing result of 2025 is missing.
  The correlations between the two BESIII K pi results are as transcribed in the public repository
  tpajero/charm-fitter.
include: [lhcb_2024]
measurements:
  - lhcb/d_kpi_double_tag_2025_corrected
  - besiii/d_kpi_2025
  - besiii/d_hhpi0_cp_fractions_2024
  - besiii/d_4pi_cp_fraction_2024
  - besiii/d_kkpipi_cp_fraction_2025
  - lhcb/b_dh_hhpipi_binned_2025_gamma
exclude:
  - lhcb/d_kpi_double_tag_2017
  - besiii/d_4pi_cp_fraction_2022
  - besiii/d_kkpipi_cp_fraction_2023
cross_correlations:
  - source: syst
    rows: ["besiii/d_kpi_2022:r_cos_delta"]
    columns: ["besiii/d_kpi_2025:r_cos_delta", "besiii/d_kpi_2025:r_sin_delta"]
    matrix: [[0.09, 0.34]]
allow_overlap: [[lhcb/b_dh_hhpipi_2023, lhcb/b_dh_hhpipi_binned_2025_gamma]]
published:
  gamma: {value: 62.8, errors: {total: 2.6}, notes: "As quoted in arXiv:2604.05701. One input is a stand-in, and the list is a guess."}
