version: 2

seeds:
  - name: jira_teams
    description: Made-up teams.
    columns:
      - {name: id, description: The team's number.}
      - {name: name, description: Its name.}
      - {name: founded, description: "When it was formed, in UTC."}
  - name: jira_sprints
    description: Made-up sprints.
    columns:
      - {name: id, description: The sprint's number.}
      - {name: name, description: Its name.}
      - {name: start_date, description: "When it started, in UTC."}
      - {name: complete_date, description: "When it was completed, in UTC."}
  - name: jira_issues
    description: Made-up issues.
    columns:
      - {name: issue_key, description: The issue's key.}
      - {name: summary, description: Its title.}
      - {name: team_id, description: Its team.}
      - {name: story_points, description: Its estimate.}
      - {name: created, description: "When it was created, in UTC."}
  - name: jira_changelog
    description: Made-up changes of status.
    columns:
      - {name: id, description: "The change's number, which only grows."}
      - {name: issue_key, description: The issue.}
      - {name: status, description: Its new status.}
      - {name: changed, description: "When, in UTC."}
  - name: jira_sprint_plans
    description: Made-up contents of sprints.
    columns:
      - {name: sprint_id, description: The sprint.}
      - {name: issue_key, description: An issue in it.}
      - {name: added, description: "When it was added to the sprint, in UTC."}
