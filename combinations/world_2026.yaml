title: BaBar, Belle, Belle II, BESIII, CDF and LHCb, results up to 2026
label: World 2026
status: unofficial
notes: >
  world_2025 with the unbinned analysis of D -> KS h h in place of the binned one of the same LHCb data. It is
  unofficial. Two LHCb results are missing, since their observables were not seen: arXiv:2509.15139 and
  arXiv:2605.03501. world_2026_approximate has stand-ins for them.
aliases: [world]
include: [world_2025]
measurements: [lhcb/b_dh_kshh_unbinned_2026]
exclude: [lhcb/b_dh_kshh_2021]
published:
  gamma:
    value: 66.4
    errors: {total: [+2.7, -2.8]}
    notes: Nobody has published this combination. The value is HFLAV's average, which lacks the results of 2026.
