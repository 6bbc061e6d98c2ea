box:
  ambient_dimension: 2
  A:
    - [1, 0]
    - [0, -1.5]
  b: [1, .inf]
"a: b": &r {A: [[1, 2]], b: [3]}
