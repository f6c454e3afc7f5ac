title: World average of the D -> K pi amplitude ratio and strong phase
experiment: HFLAV
reference: HFAG charm averages for CHARM 2015, CP violation allowed
year: 2015
checked: no
notes: >
  HFLAV was then called HFAG. Numbers as transcribed in the public repository ppodolsky/pygammacombo, with 180 degrees
  added to the phase; not checked against the original. The correlations with the mixing parameters are dropped. It
  summarises the charm-mixing and threshold data up to 2015 and should not be combined with them. An early BESIII
  analysis of the data of besiii/d_kpi_2022 may have entered it; that overlap is ignored.
audit:
  - {verdict: unconfirmed, by: model}
aliases: [charm/aux_hfag_kpi_2015]
overlaps: [cleo/d_kpi_2012]
uses: [charm]
observables:
  R_D:
    value: 0.00349
    errors: {total: 0.00004}
    theory: r_D_Kpi**2
    latex: 'R_D^{K\pi}'
  delta_D:
    value: 191.8
    unit: deg
    errors: {total: 12.1}
    theory: delta_D_Kpi
    latex: '\delta_D^{K\pi}'
correlations:
  total:
    - [1, 0.439]
    - [1]
