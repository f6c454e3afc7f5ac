title: A_Gamma from D0 -> K K and pi pi
experiment: CDF
reference: arXiv:1410.5435
journal: PR D90 111103
doi: 10.1103/PhysRevD.90.111103
inspire: 1323066
year: 2014
checked: no
notes: >
  The average of both final states, read from the 2026 listings of the Particle Data Group; not checked against the
  paper.
audit:
  - {verdict: same-source, source: PDG 2026, by: model}
overlaps: [averages/hflav_d_mixing_2021]
uses: [charm_cpv]
observables:
  A_Gamma:
    value: -0.0012
    errors: {total: 0.0012}
    theory: -Delta_Y
    latex: 'A_\Gamma'
    pdg: S032AG
