title: record, Table 1
notes: 'Imported from the HEPData record record: Table 1. Table 1: rate.'
parameters:
  rate_table_1_bin_1: {start: 4.2}
observables:
  table_1_bin_1:
    value: 4.2
    errors: {stat: 0.3}
    theory: rate_table_1_bin_1
