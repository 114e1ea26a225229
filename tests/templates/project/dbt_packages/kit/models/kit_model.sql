select '{{ whose() }} {{ shop.whose() }} {{ var('shared') }} {{ var('own') }} {{ var('scoped') }}' as words, '{{ this }}' as name
-- {{ model.path }} {{ model.original_file_path }} {{ ref('orders') }}
