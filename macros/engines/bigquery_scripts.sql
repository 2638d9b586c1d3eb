{# dbt can't catch an error, and doesn't run a failed job again. So a script catches it, and says whether to. #}

{# The errors that Google's docs say to try again after. A conflict or a limit on rates writes nothing. #}
{% macro bigquery_busy_errors() %}
    {{ return('(?i)concurrent update|exceeded rate limits|too many DML statements outstanding') }}
{% endmacro %}


{# After a fault of the service the statement may have taken effect, so only one that is safe to repeat is. #}
{% macro bigquery_passing_errors() %}
    {{ return(dbt_anchor.bigquery_busy_errors()
        ~ '|an internal error occurred|retrying (the job )?may solve|error encountered during execution') }}
{% endmacro %}


{# Any write that is not in a script already waits until its table takes it. The answer has the count of its rows. #}
{% macro bigquery__send(statement, fetch) %}
    {% set verb = modules.re.match('\\s*(?:--.*\\n\\s*)*(\\w*)', statement)[1] | lower %}
    {% if verb in ('insert', 'update', 'delete', 'merge') %}
        {% set script = statement ~ '\n;\nset _script_answer = cast(@@row_count as string);' %}
    {% elif verb in ('create', 'alter', 'drop', 'truncate') %}
        {% set script = statement ~ '\n;' %}
    {% else %}
        {{ return(dbt_anchor.default__send(statement, fetch)) }}
    {% endif %}
    {% set count = dbt_anchor.bigquery_script(script, errors=dbt_anchor.bigquery_busy_errors()) %}
    {{ return((none, {'rows': [[count or 0]]})) }}
{% endmacro %}


{# A table takes five changes in ten seconds, so a sixth must wait. If it is repeated, it must do no harm. #}
{% macro bigquery__run_ddl(ddl) %}
    {% do dbt_anchor.bigquery_script(ddl ~ '\n;') %}
{% endmacro %}


{# Returns the text that the statements leave in `_script_answer`, a name that no user's column has. After an error the
   `recovery` runs, and may clear `_script_failure`. One that will pass is tried again after these pauses in seconds. #}
{% macro bigquery_script(statements, recovery='', errors=none) %}
    {% set errors = errors or dbt_anchor.bigquery_passing_errors() %}
    {% set last = namespace(answer=none, failure=none) %}
    {% for pause in [0, 1, 2, 4, 8, 15, 30, 60, 60, 60] if pause == 0 or last.failure %}
        {% set row = dbt_anchor.fetch_rows(dbt_anchor.bigquery_attempt(statements, recovery, errors, pause))[0] %}
        {% set last.answer = row[0] %}
        {% set last.failure = row[1] %}
    {% endfor %}
    {% if last.failure %}
        {% do dbt_anchor.raise_database_error('BigQuery refused this for four minutes. Run it again later. It said: '
            ~ last.failure) %}
    {% endif %}
    {{ return(last.answer) }}
{% endmacro %}


{# A conflict has rolled the transaction back already. #}
{% macro bigquery_rollback() -%}
    begin
        rollback transaction;
    exception when error then
        set _script_answer = null;
    end;
{%- endmacro %}


{# Neither Jinja nor BigQuery can sleep, but a script's loop reads no table and costs nothing. #}
{% macro bigquery_attempt(statements, recovery, errors, pause) -%}
declare _script_answer string;
declare _script_failure string;
{%- if pause %}
declare _script_resume_at timestamp default timestamp_add(current_timestamp(), interval {{ pause }} second);
while current_timestamp() < _script_resume_at do
    set _script_answer = null;
end while;
{%- endif %}
begin
{{ statements.strip('\n') }}
exception when error then
    set _script_failure = @@error.message;
    set _script_answer = null;
    {{- recovery }}
    if not regexp_contains(_script_failure, '{{ errors }}') then
        raise using message = _script_failure;
    end if;
end;
select _script_answer, _script_failure
{%- endmacro %}
