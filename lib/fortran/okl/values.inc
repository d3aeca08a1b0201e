! The dummy arguments of a procedure that takes any mix of values.
type(*), dimension(..), optional :: v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15, v16
type(*), dimension(..), optional :: v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28, v29, v30, v31, v32
type(okl_stream), intent(in), optional :: stream
