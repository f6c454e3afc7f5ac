# A test input, made after the neutron lifetime with numbers from memory. It is no record of a paper.
parameters: {tau: {unit: s}}
observables:
  UCNtau: {value: 877.75 ± 0.28 ± 0.19, theory: tau, unit: s}
  Ezhov: {value: 878.3 ± 1.6 ± 1.0, theory: tau, unit: s}
  Pattie: {value: 877.7 ± 0.7 ± 0.3, theory: tau, unit: s}
  Serebrov18: {value: 881.5 ± 0.7 ± 0.6, theory: tau, unit: s}
  Arzumanov: {value: 880.2 ± 1.2 ± 0, theory: tau, unit: s}
  Steyerl: {value: 882.5 ± 1.4 ± 1.5, theory: tau, unit: s}
  Pichlmaier: {value: 880.7 ± 1.3 ± 1.2, theory: tau, unit: s}
  Serebrov05: {value: 878.5 ± 0.7 ± 0.3, theory: tau, unit: s}
