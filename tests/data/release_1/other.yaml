experiment: South
observables:
  phi: {value: (55 ± 20)°, theory: phi}
