name: Table 1
independent_variables: []
dependent_variables: [{header: {name: rate}, values: [{value: 4.2, errors: [{symerror: 0.3, label: stat}]}]}]