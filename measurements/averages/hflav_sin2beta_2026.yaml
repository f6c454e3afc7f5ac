title: sin(2 beta) from b -> c cbar s decays
experiment: HFLAV
reference: PDG listings 2026, S042BET
year: 2026
checked: yes
notes: Read in the PDG's database. Penguin amplitudes are neglected.
audit:
  - {verdict: same-source, source: PDG listings 2026, by: model}
supersedes: [averages/hflav_beta_2021, averages/hflav_beta_2024]
tags: {constraint: beta}
uses: [ckm]
observables:
  sin2beta: {value: 0.710 ± 0.011, theory: sin(2*beta), latex: '\sin 2\beta'}
