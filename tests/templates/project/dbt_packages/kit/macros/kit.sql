{% macro whose() %}kit's{% endmacro %}
{% macro asks_whose() %}{{ whose() }}{% endmacro %}
{% macro own_var() %}{{ var('own', 'unseen') }}{% endmacro %}

{% macro greeting() %}{{ adapter.dispatch('greeting', 'kit')() }}{% endmacro %}
{% macro default__greeting() %}kit greets{% endmacro %}
{% macro postgres__greeting() %}kit greets postgres{% endmacro %}

{% macro every_column(relation, but=[]) %}
    {% if not (relation is mapping and relation.get('metadata', {}).get('type', '').endswith('Relation')) %}
        {{ exceptions.raise_compiler_error('not a relation') }}
    {% endif %}
    {{ adapter.get_columns_in_relation(relation) | rejectattr('name', 'in', but) | map(attribute='quoted') | join(', ') }}
{% endmacro %}
