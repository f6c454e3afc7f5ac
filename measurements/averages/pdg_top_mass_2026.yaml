title: The MS-bar mass of the top quark, from cross-sections
experiment: PDG
reference: PDG listings 2026, Q007TP2
year: 2026
checked: yes
notes: Read in the PDG's database. Converting the directly measured mass would give a smaller error.
audit:
  - {verdict: same-source, source: PDG listings 2026, by: model}
uses: [ckm_boxes]
observables:
  m_t: {value: 162.5 +2.1 -1.5, unit: GeV, theory: m_t, latex: 'm_t'}
