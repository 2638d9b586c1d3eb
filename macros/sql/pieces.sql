{# An engine that limits a query's stages also inlines each step wherever it is used, so a plan can grow with a power of
   the steps. There the heavy ones are first computed into scratch tables. Returns steps that give the same rows. #}
{% macro in_pieces(steps) %}
    {% if not dbt_anchor.engine().most_stages %}
        {{ return(steps) }}
    {% endif %}
    {% set reads = dbt_anchor.steps_read(steps) %}
    {% set stored, pieces = dbt_anchor.heavy_steps(steps, reads), [] %}
    {% for step in steps %}
        {% set name = step[0] %}
        {% if name in stored %}
            {% set query = dbt_anchor.with_clause(dbt_anchor.needed_steps(pieces + [step], reads, [name])) %}
            {% set table = dbt_anchor.dispatch('scratch_table')(
                '_step_' ~ dbt_anchor.this_load().scratch | length, query ~ '\nselect * from ' ~ name) %}
            {% do reads.update({name: []}) %}
            {% set step = (name, 'select * from ' ~ table) %}
        {% endif %}
        {% do pieces.append(step) %}
    {% endfor %}
    {{ return(dbt_anchor.needed_steps(pieces, reads, ['wanted', 'existing'])) }}
{% endmacro %}


{# For each step, the earlier ones that it reads, as often as it does. #}
{% macro steps_read(steps) %}
    {% set reads = {} %}
    {% for step in steps %}
        {% set tables = modules.re.findall('\\b(?:from|join)\\s+(\\w+|(?:"[^"]*")+)', step[1]) %}
        {% do reads.update({step[0]: tables | select('in', reads) | list}) %}
    {% endfor %}
    {{ return(reads) }}
{% endmacro %}


{# A step's stages are guessed from its words. A scratch table costs about as much as ten. #}
{% macro heavy_steps(steps, reads) %}
    {% set uses, budget = reads.values() | sum(start=[]), dbt_anchor.engine().most_stages // 3 %}
    {% set stages, heavy = {}, [] %}
    {% for step in steps %}
        {% set name = step[0] %}
        {% set own = modules.re.findall('\\b(?:from "[^"]*"[.]|join|group by|partition by)', step[1]) | length %}
        {% set inherited = [] %}
        {% for read in reads[name] %}
            {% do inherited.append(1 if read in heavy else stages[read]) %}
        {% endfor %}
        {% set total = own + inherited | sum %}
        {% if total > 2 * budget %}
            {% do heavy.extend(zip(reads[name], inherited) | selectattr(1, 'gt', 1) | map('first')) %}
        {% endif %}
        {% set repeats = (uses | select('eq', name) | list | length) - 1 %}
        {% if repeats >= 0 and (total > budget or (total - 1) * repeats > 10) %}
            {% do heavy.append(name) %}
        {% endif %}
        {% do stages.update({name: total}) %}
    {% endfor %}
    {{ return(heavy) }}
{% endmacro %}


{% macro needed_steps(steps, reads, names) %}
    {% for step in steps | reverse if step[0] in names %}
        {% do names.extend(reads[step[0]]) %}
    {% endfor %}
    {{ return(steps | selectattr(0, 'in', names) | list) }}
{% endmacro %}
