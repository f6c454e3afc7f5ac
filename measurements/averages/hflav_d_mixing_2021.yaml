title: World average of the charm mixing parameters
experiment: HFLAV
reference: arXiv:2112.10617
checked: no
notes: As quoted in section 2 of the reference, without their correlation.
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
