// Consent, instructions, and the pairs of trials.csv in random order.

const FIXATION_DURATION_MS = 300;
const RESPONSE_TIMEOUT_MS = 5000;
const DECLINE_BUTTON_INDEX = 1;

const participant = new URLSearchParams(location.search).get("participant");
const jsPsych = initJsPsych({ on_finish: saveData });
jsPsych.data.addProperties({ participant });

const csv = await (await fetch("trials.csv")).text();
const pairs = Papa.parse(csv, { header: true, dynamicTyping: true, skipEmptyLines: true }).data;

/** Download the data in both formats. An online study uploads them instead. */
function saveData(data) {
  data.localSave("csv", `${participant}.csv`);
  data.localSave("json", `${participant}.json`);
}

/** Format the outcomes with nonzero probability of `side` ("a" or "b") in the current pair. */
function formatGamble(side) {
  const outcomes = [];
  for (let index = 1; `${side}_x${index}` in pairs[0]; index++) {
    const amount = jsPsych.evaluateTimelineVariable(`${side}_x${index}`);
    const probability = jsPsych.evaluateTimelineVariable(`${side}_p${index}`);
    if (probability > 0) {
      outcomes.push(`${amount} (${Math.round(100 * probability)}%)`);
    }
  }
  return `${side.toUpperCase()}: ${outcomes.join(" or ")}`;
}

const consent = {
  type: jsPsychHtmlButtonResponse,
  stimulus: `<h1 class="title">Consent</h1>
    <p>Participation is voluntary, and you may stop at any time.</p>
    <p>To take part, click "I agree".</p>`,
  choices: ["I agree", "I do not agree"],
  data: { task: "consent" },
  on_finish: (data) => {
    if (data.response === DECLINE_BUTTON_INDEX) {
      jsPsych.abortExperiment("You may close this window.");
    }
  },
};

const instructions = {
  type: jsPsychHtmlButtonResponse,
  stimulus: `<h1 class="title">Instructions</h1>
    <p>Each screen shows two gambles, "A" and "B".</p>
    <p>For example, "20 (50%) or -10 (50%)" wins 20, or loses 10, on a coin toss.</p>
    <p>Click the gamble that you prefer, within ${RESPONSE_TIMEOUT_MS / 1000} seconds.</p>`,
  choices: ["Start"],
  data: { task: "instructions" },
};

const fixation = {
  type: jsPsychHtmlKeyboardResponse,
  stimulus: '<p style="font-size: 48px">+</p>',
  choices: "NO_KEYS",
  trial_duration: FIXATION_DURATION_MS,
  data: { task: "fixation" },
};

const choice = {
  type: jsPsychHtmlButtonResponse,
  stimulus: "<p>Which gamble do you prefer?</p>",
  choices: () => [formatGamble("a"), formatGamble("b")],
  trial_duration: RESPONSE_TIMEOUT_MS,
  data: { task: "choice" },
};

const trials = {
  timeline: [fixation, choice],
  timeline_variables: pairs,
  save_timeline_variables: true,
  randomize_order: true,
};

await jsPsych.run([consent, instructions, trials]);
