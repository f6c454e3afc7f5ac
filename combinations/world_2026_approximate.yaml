title: The world combination of 2026, with two LHCb results entered as gamma alone
label: World 2026, approximate
status: approximation
notes: >
  The two stand-ins lack their correlations with the hadronic parameters, so this shows only roughly where the full
  inputs would lead.
aliases: [world_approximate]
include: [world_2026]
measurements: [lhcb/b_dh_hhpipi_binned_2025_gamma, lhcb/b_dh_kshh_run3_2026_gamma]
allow_overlap: [[lhcb/b_dh_hhpipi_2023, lhcb/b_dh_hhpipi_binned_2025_gamma]]
published:
  gamma:
    value: 66.4
    errors: {total: [+2.7, -2.8]}
    notes: Nobody has published this combination. The value is HFLAV's average, which lacks the results of 2026.
