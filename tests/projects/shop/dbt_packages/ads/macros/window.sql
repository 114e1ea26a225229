{% macro window() %}{{ return(var('days')) }}{% endmacro %}
