title: World average of the charm mixing parameters
experiment: HFLAV
reference: HFLAV averages as of 2021, arXiv:2206.07501
year: 2021
checked: no
notes: >
  The average is HFLAV's. The numbers are as quoted in section 2 of an LHCb paper, arXiv:2112.10617, without their
  correlation, and were not checked against HFLAV's report.
audit:
  - {verdict: unconfirmed, by: model}
aliases: [charm/hflav_mixing_2021]
uses: [charm]
observables:
  x:
    value: 0.00409
    errors: {total: [+0.00048, -0.00049]}
    theory: x_D
    latex: 'x'
  y:
    value: 0.00615
    errors: {total: [+0.00056, -0.00055]}
    theory: y_D
    latex: 'y'
