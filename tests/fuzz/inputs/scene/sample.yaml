world:
  collision_objects:
    - id: a
      header: {frame_id: base}
      pose: {position: [0, 0, 1], orientation: [0, 0, 0, 1]}
      primitives:
        - {type: box, dimensions: [1, 2, 3]}
        - {type: cylinder, dimensions: [1, 2]}
      primitive_poses:
        - {position: [1, 2, 3], orientation: [0, 0, 0, 1]}
        - {position: {x: 1, y: 2, z: 3}, orientation: {x: 0, y: 0, z: 0, w: 1}}
