-- case: conditions
{% for n in [0, 1, 2] %}{% if n == 0 %}none{% elif n is odd %}odd{% else %}even{% endif %} {% endfor %}
{{ 'a' if false }} {{ 1 < 2 < 3 }} {{ none or 'x' }} {{ [] and 1 }} {{ 'a' not in 'bcd' }}
-- case: loops
{% for c in 'abcde' if c != 'b' %}{{ loop.index }}{{ c }}{{ loop.revindex0 }}{{ loop.cycle('x', 'y') }}{{ ',' if not loop.last }}{% endfor %}
{% for x in [] %}never{% else %}empty{% endfor %}
{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i == 4 %}{% break %}{% endif %}{{ i }}{% endfor %}
{% for key, value in {'b': 1, 'a': 2}.items() %}{{ key }}={{ value }} {{ loop.previtem }} {% endfor %}
-- case: scoping
{% set total = 0 %}{% set ns = namespace(total=0) %}
{% for n in [1, 2, 3] %}{% set total = total + n %}{% set ns.total = ns.total + n %}{% endfor %}
{{ total }} {{ ns.total }} {% with inner = 5 %}{{ inner }}{% endwith %} [{{ inner }}]
-- case: blocks
{% set body | upper %} select {{ 1 + 1 }} {% endset %}{{ body }}
{% filter replace('a', 'b') %}banana{% endfilter %} {% raw %}{{ untouched }}{% endraw %} {# gone #}
'a {{- ' b ' -}} c {%- if true -%} d {%- endif %}'
-- case: arithmetic
{{ 7 / 2 }} {{ 6 / 2 }} {{ -7 // 2 }} {{ -7 % 3 }} {{ 2 ** 10 }} {{ 0.1 + 0.2 }} {{ 1e21 }} {{ 2.5 | round }} {{ 'ab' * 2 }} {{ true + 1 }}
-- case: printing
{{ [1, 'a', none, true, 1.0] }} {{ ('a',) }} {{ {'k': ["it's"]} }} {{ none }} {{ missing }} {{ 1 ~ none }}
-- case: list_filters
{% set rows = [{'k': 'b', 'n': 2}, {'k': 'a', 'n': 1}, {'k': 'b', 'n': 3}] %}
{{ rows | map(attribute='k') | unique | sort | join('|') }} {{ rows | selectattr('n', 'gt', 1) | list | length }}
{{ rows | sum(attribute='n') }} {{ rows | max(attribute='n') }} {{ [1, 2, 3] | batch(2) | list }} {{ [3, 1] | reverse | first }}
{% for key, group in rows | groupby('k') %}{{ key }}{{ group | length }}{% endfor %} {{ {'b': 1, 'A': 2} | dictsort }}
-- case: text_filters
{{ 'hello world' | title }} {{ ' x ' | trim | upper }} {{ '12' | int + 1 }} {{ 'x' | int(7) }} {{ '1.5' | float }} {{ '%s-%03d' | format('a', 7) }}
'{{ 'a\nb' | indent(2) }}' {{ missing | default('d') }} {{ '' | default('e', true) }} {{ {'a': [1]} | tojson }} {{ 'a<b' | e }}
-- case: methods
{{ 'a,b,,c'.split(',') }} {{ ' a b '.split() }} {{ 'abc'[::-1] }} {{ 'x'.join(['1', '2']) }} {{ '7'.zfill(3) }} {{ 'ab'.startswith(('x', 'a')) }}
{{ '{} {name:>5} {:.2f}'.format(1, 2.345, name='n') }}
{% set items = [3, 1] %}{% do items.append(2) %}{% do items.sort() %}{{ items.pop() }} {{ items }}
{% set found = {'a': 1} %}{% do found.update(b=2) %}{{ found.get('c', 0) }} {{ found.keys() | list }} {{ found.setdefault('d', 4) }}
-- case: tests
{{ 1 is number }} {{ 'a' is string }} {{ {} is mapping }} {{ 'a' is iterable }} {{ none is none }} {{ missing is defined }} {{ 6 is divisibleby 3 }}
-- case: dbt_filters
{{ '1' | as_number }} {{ 'True' | as_bool }} {{ '[1]' | as_native | length }} {{ 5 | as_text }} {{ [1] | is_list }} {{ 'a' | is_list }}
-- case: datetimes
{% set dt = modules.datetime %}{% set start = dt.datetime(2024, 2, 28, 22, 5) %}
{{ start + dt.timedelta(days=1, hours=3) }} {{ start.date().isoformat() }} {{ start.strftime('%Y%m%d %H:%M %a %j') }}
{{ (start - dt.datetime.strptime('2024-01-01', '%Y-%m-%d')).days }} {{ dt.date.fromisoformat('2025-03-09').weekday() }}
{{ modules.pytz.timezone('America/New_York').localize(start).astimezone(modules.pytz.utc) }}
-- case: patterns
{% set re = modules.re %}{{ re.sub('[^a-z]+', '_', 'a b--c') }} {{ re.findall('\\d+', 'a1b22') }} {{ re.match('(?P<w>\\w+)', 'hi there').group('w') }}
{{ re.search('X', 'x', re.IGNORECASE) is not none }} {{ modules.itertools.product([1, 2], 'ab') | list }}
