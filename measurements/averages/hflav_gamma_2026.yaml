title: The CKM angle gamma, world average
experiment: HFLAV
reference: PDG listings 2026, S041GGM
year: 2026
checked: yes
notes: Read in the PDG's database. It is one solution of two, taken as Gaussian.
audit:
  - {verdict: same-source, source: PDG listings 2026, by: model}
overlaps: ['*/b_dk*', '*/b_dh*', '*/b_dpi_*', '*/b_dstk_*', '*/b_dsth_*', '*/b0_dkst*', '*/b0_dpi_*', 'lhcb/bs_dsk*']
tags: {constraint: gamma}
uses: [ckm]
observables:
  gamma: {value: 66.4 +2.7 -2.8, unit: deg, theory: gamma, latex: '\gamma'}
